// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/library.h"

#include <dlfcn.h>

int library_load(const char *soname, const struct library_function *functions, size_t count,
		 struct error *err)
{
	void *library = dlopen(soname, RTLD_NOW);

	for (size_t i = 0; i < count; i++) {
		void *address = library ? dlsym(library, functions[i].name) : NULL;

		if (!address)
			return fail(err, STATUS_SYSTEM, "cannot load a library: %s", dlerror());
		memcpy(functions[i].pointer, &address, sizeof(address));
	}
	return 0;
}
