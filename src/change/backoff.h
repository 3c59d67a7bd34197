/* moved */
#include "change/enforcer.h"
