if ENABLE_TRACE
pkglibexec_PROGRAMS += gsoctl-trace
endif
gsoctl_trace_SOURCES = \
	src/trace/counter.c \
	src/trace/counter.h \
	src/trace/gso_bits.c \
	src/trace/gso_bits.h \
	src/trace/main.c \
	src/trace/maps.h \
	src/trace/report.c \
	src/trace/report.h \
	src/trace/watch.c \
	src/trace/watch.h
gsoctl_trace_CPPFLAGS = $(AM_CPPFLAGS) $(LIBBPF_CFLAGS)
gsoctl_trace_LDADD = $(CORE_LIBS) $(LIBBPF_LIBS)

BPF_INPUTS = src/trace/count.bpf.c src/trace/kernel_types.h src/trace/maps.h
EXTRA_DIST += $(BPF_INPUTS)
CLEANFILES += src/trace/count.bpf.o src/trace/count.linked.o src/trace/count.skel.h

src/trace/count.bpf.o: $(BPF_INPUTS)
	@$(MKDIR_P) src/trace
	$(AM_V_GEN)$(CLANG) $(BPF_CFLAGS) $(LIBBPF_CFLAGS) -Wall -I$(srcdir)/src \
		-fdebug-prefix-map=$(abs_builddir)=. -fdebug-prefix-map=$(abs_srcdir)=. \
		-c -o $@ $(srcdir)/src/trace/count.bpf.c

# Linking keeps the BTF and drops the DWARF.  Generated code is spared our warnings and lint.
src/trace/count.skel.h: src/trace/count.bpf.o
	$(AM_V_GEN)$(BPFTOOL) gen object src/trace/count.linked.o src/trace/count.bpf.o
	$(AM_V_at){ echo '#pragma GCC system_header' && echo '// NOLINTBEGIN' && \
		$(BPFTOOL) gen skeleton src/trace/count.linked.o name count_bpf && \
		echo '// NOLINTEND'; } >$@.tmp
	$(AM_V_at)mv $@.tmp $@

if ENABLE_TRACE
BUILT_SOURCES += src/trace/count.skel.h
endif
