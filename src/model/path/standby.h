/* moved */
#include "model/advice/fix.h"
