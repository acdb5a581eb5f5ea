"""GStreamer's bindings, at the right versions and initialised."""

import gi

for namespace in ("Gst", "GstPbutils", "GstVideo"):
    gi.require_version(namespace, "1.0")

from gi.repository import GLib, Gst, GstPbutils, GstVideo  # noqa: E402

__all__ = ["GLib", "Gst", "GstPbutils", "GstVideo"]

Gst.init([])
