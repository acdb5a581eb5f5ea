// Looks for libraries and functions that only some versions of GStreamer have.
#pragma once

#include <dlfcn.h>

namespace cudafilters {

// glibc keeps a failure's message for each thread, until the call after the one that returns it.
inline void* without_error_message(void* result) {
  while (dlerror() != nullptr) {
  }
  return result;
}

// These return null if there is none.
inline void* find_library(const char* name) {
  return without_error_message(dlopen(name, RTLD_NOW));
}

template <typename Function>
Function* find_function(void* library, const char* name) {
  return reinterpret_cast<Function*>(without_error_message(dlsym(library, name)));
}

}  // namespace cudafilters
