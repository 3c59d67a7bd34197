/* moved */
#include "change/backend.h"
