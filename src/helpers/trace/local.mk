if ENABLE_TRACE
pkglibexec_PROGRAMS += gsoctl-trace
endif
gsoctl_trace_SOURCES = \
	src/helpers/trace/counter.c \
	src/helpers/trace/counter.h \
	src/helpers/trace/exact/exact.c \
	src/helpers/trace/exact/exact.h \
	src/helpers/trace/exact/trials.c \
	src/helpers/trace/hooks.c \
	src/helpers/trace/hooks.h \
	src/helpers/trace/main.c \
	src/helpers/trace/scope.c \
	src/helpers/trace/scope.h \
	src/helpers/trace/trace.c \
	src/helpers/trace/trace.h
gsoctl_trace_CPPFLAGS = $(AM_CPPFLAGS) $(LIBBPF_CFLAGS)
gsoctl_trace_LDADD = $(CORE_LIBS) $(LIBBPF_LIBS)

BPF_STEMS = src/helpers/trace/count src/helpers/trace/exact/masks
BPF_INCLUDED = src/model/advice/split_record.h src/helpers/trace/packet.bpf.h \
	src/helpers/trace/flow.bpf.h src/helpers/trace/exact/masks.h
BPF_OBJECTS = $(BPF_STEMS:=.bpf.o)
BPF_NATIVES = $(BPF_STEMS:=.native.o)
BPF_SKELETONS = $(BPF_STEMS:=.skel.h)
EXTRA_DIST += $(BPF_STEMS:=.bpf.c) $(BPF_INCLUDED) src/helpers/trace/embed-object
CLEANFILES += $(BPF_OBJECTS) $(BPF_NATIVES) $(BPF_STEMS:=.linked.o) $(BPF_SKELETONS)
BPF_COMPILE = $(CLANG) $(BPF_CFLAGS) $(LIBBPF_CFLAGS) -Wall -I$(srcdir)/src \
	-fdebug-prefix-map=$(abs_builddir)=. -fdebug-prefix-map=$(abs_srcdir)=. -c

$(BPF_OBJECTS): %.bpf.o: %.bpf.c $(BPF_INCLUDED)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(BPF_COMPILE) -o $@ $<

# If bpftool cannot read the target's byte order, it makes the skeleton from an object in its own,
# whose variables lie at the same offsets.  The target's object is then put in its place.
if BPF_FOREIGN
BPF_READABLE = native.o
BPF_EMBED = | $(srcdir)/src/helpers/trace/embed-object $*.bpf.o $(*F)_bpf
else
BPF_READABLE = bpf.o
endif

$(BPF_NATIVES): %.native.o: %.bpf.c %.bpf.o
	$(AM_V_GEN)$(BPF_COMPILE) -target bpf -o $@ $<

# Linking keeps the BTF and drops the DWARF.  Generated code is spared our warnings and lint.
$(BPF_SKELETONS): %.skel.h: %.$(BPF_READABLE)
	$(AM_V_GEN)$(BPFTOOL) gen object $*.linked.o $<
	$(AM_V_at){ echo '#pragma GCC system_header' && echo '// NOLINTBEGIN' && \
		$(BPFTOOL) gen skeleton $*.linked.o name $(*F)_bpf $(BPF_EMBED) && \
		echo '// NOLINTEND'; } >$@.tmp
	$(AM_V_at)mv $@.tmp $@

if ENABLE_TRACE
BUILT_SOURCES += $(BPF_SKELETONS)
endif
