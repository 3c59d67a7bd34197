/* moved */
#include "kernel/presence.h"
