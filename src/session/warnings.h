/* moved */
#include "session/session.h"
