/* moved */
#include "model/packet/packet.h"
