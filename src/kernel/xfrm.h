/* moved */
#include "kernel/ip.h"
