/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Libraries that are loaded on first use.  Linking one would add to the time of every get and
 * set, which do not need it.  A static build links them all the same.
 */
#pragma once

#include <dlfcn.h>

#include "base/error.h"

/*
 * Given a list LIST(X) of X(function), DEFINE_LIBRARY(library, soname, LIST) defines a struct
 * @library with a pointer of the right type for each, and @library_load(err) to fill it.
 */
#define LIBRARY_MEMBER(function) __typeof__(function) *(function);

#ifdef STATIC_LINK

#define DEFINE_LIBRARY(library, soname, LIST)               \
	static struct {                                     \
		LIST(LIBRARY_MEMBER)                        \
	}(library) = { LIST(LIBRARY_ADDRESS) };             \
                                                            \
	static int library##_load(UNUSED struct error *err) \
	{                                                   \
		return 0;                                   \
	}

#define LIBRARY_ADDRESS(function) function,

#else

#define DEFINE_LIBRARY(library, soname, LIST)                                                      \
	LIBRARY_NOTE(library##_note, "[{\"soname\":[\"" soname "\"],\"priority\":\"required\"}]"); \
                                                                                                   \
	static struct {                                                                            \
		LIST(LIBRARY_MEMBER)                                                               \
	}(library);                                                                                \
                                                                                                   \
	static int library##_load(struct error *err)                                               \
	{                                                                                          \
		__typeof__(library) *table = &(library);                                           \
		void *handle = dlopen(soname, RTLD_NOW);                                           \
                                                                                                   \
		if (handle LIST(LIBRARY_FOUND))                                                    \
			return 0;                                                                  \
		return fail(err, STATUS_SYSTEM, "cannot load a library: %s", dlerror());           \
	}

#define LIBRARY_FOUND(function) &&(table->function = dlsym(handle, #function))

/* The ELF note from which packaging tools learn what a program passes to dlopen(). */
#define LIBRARY_NOTE(variable, json)                                                     \
	__attribute__((used, section(".note.dlopen"), aligned(4))) static const struct { \
		uint32_t owner_size, text_size, type;                                    \
		char owner[sizeof("FDO")], text[sizeof(json)];                           \
	}(variable) = { sizeof("FDO"), sizeof(json), NOTE_TYPE_DLOPEN, "FDO", json }

#define NOTE_TYPE_DLOPEN 0x407c0c0a

#endif
