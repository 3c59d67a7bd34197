/* moved */
#include "kernel/host.h"
