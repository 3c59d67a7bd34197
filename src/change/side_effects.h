/* moved */
#include "change/transaction.h"
