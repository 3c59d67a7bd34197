/* moved */
#include "model/packet/qdisc.h"
