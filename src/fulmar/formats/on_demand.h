#pragma once

#include "fulmar/core/module.h"

// A function of a C library that is loaded on first use. The module has no code of its own: it only
// depends on the library, and a symbol is also looked for in what a module depends on.
#define FULMAR_ON_DEMAND(module, function)                                                   \
  ([] {                                                                                      \
    static const auto address =                                                              \
        reinterpret_cast<decltype(&(function))>(::fulmar::module_symbol(module, #function)); \
    return address;                                                                          \
  }())
