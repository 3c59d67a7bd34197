/* moved */
#include "kernel/namespaces.h"
