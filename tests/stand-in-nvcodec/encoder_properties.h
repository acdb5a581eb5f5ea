#pragma once

#include <glib-object.h>

// Gives an encoder the properties of one version of nvcodec, with their types and limits.
void install_encoder_properties(GObjectClass* klass);
