<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/">
    <file>index.html</file>
    <file>style.css</file>
    <file>icon.svg</file>
    <file>camera.js</file>
    <file>dom.js</file>
    <file>drawing.js</file>
    <file>editor.js</file>
    <file>grid.js</file>
    <file>main.js</file>
    <file>regions.js</file>
    <file>server.js</file>
    <file>slider.js</file>
    <file>status.js</file>
  </gresource>
</gresources>
