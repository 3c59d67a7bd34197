dnl What the trace helper needs.
