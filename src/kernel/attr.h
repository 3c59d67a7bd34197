/* moved */
#include "kernel/netlink.h"
