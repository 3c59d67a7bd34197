/* moved */
#include "base/text.h"
