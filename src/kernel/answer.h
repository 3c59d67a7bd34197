/* moved */
#include "kernel/fetch.h"
