/* moved */
#include "model/net/facts.h"
