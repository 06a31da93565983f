include "terms.pxi"
