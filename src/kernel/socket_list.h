/* moved */
#include "kernel/procfs.h"
