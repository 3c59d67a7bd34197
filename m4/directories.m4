dnl Where other programs look for the files that we install for them.
