/* SPDX-License-Identifier: GPL-2.0-or-later */
/* cmocka, with what it expects to be included first.  Our own fail() keeps its name. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#undef fail
#pragma pop_macro("fail")
