# Automake installs nothing into a directory whose name is empty, as --without-...dir leaves it.
policydir = $(sysconfdir)/gsoctl.d

systemdsystemunit_DATA = \
	contrib/systemd/gsoctl-enforce.service \
	contrib/systemd/gsoctl-metrics.service \
	contrib/systemd/gsoctl-metrics.timer \
	contrib/systemd/gsoctl.service
if ENABLE_TRACE
systemdsystemunit_DATA += contrib/systemd/gsoctl-trace.service
endif
udevrules_DATA = contrib/udev/90-gsoctl.rules
dist_pkgdata_DATA = contrib/prometheus/gsoctl.rules.yml

UNIT_FRAGMENTS = contrib/systemd/confinement.conf contrib/systemd/textfiles.conf
CLEANFILES += $(systemdsystemunit_DATA) $(udevrules_DATA)
EXTRA_DIST += \
	$(UNIT_FRAGMENTS) \
	contrib/systemd/gsoctl-enforce.service.in \
	contrib/systemd/gsoctl-metrics.service.in \
	contrib/systemd/gsoctl-metrics.timer.in \
	contrib/systemd/gsoctl-trace.service.in \
	contrib/systemd/gsoctl.service.in \
	contrib/udev/90-gsoctl.rules.in \
	tests/alerts.yml

$(systemdsystemunit_DATA) $(udevrules_DATA): %: %.in $(UNIT_FRAGMENTS) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed \
		-e 's|@bindir[@]|$(bindir)|g' -e 's|@policydir[@]|$(policydir)|g' \
		-e '/^@confinement[@]$$/ { r $(srcdir)/contrib/systemd/confinement.conf' -e 'd; }' \
		-e '/^@textfiles[@]$$/ { r $(srcdir)/contrib/systemd/textfiles.conf' -e 'd; }' \
		$< >$@.new && mv $@.new $@

# Without --sysconfdir the policy is below the prefix, and a program that looks elsewhere would
# silently stop applying it.  Automake would drop its own rules if it saw these targets' names.
INSTALL_TARGETS = install-am install-exec install-data
$(INSTALL_TARGETS): refuse-stranded-policy
.PHONY: refuse-stranded-policy
refuse-stranded-policy:
	@old='$(DESTDIR)$(prefix)/etc/gsoctl.d' new='$(DESTDIR)$(policydir)'; \
	for file in "$$old"/*.conf; do \
		if test -s "$$file" && ! cmp -s "$$file" "$$new/$${file##*/}"; then \
			echo "Nothing was installed: gsoctl would no longer read $$file. Move the policy first:"; \
			echo "  mkdir -p '$$new' && mv -i '$$old'/*.conf '$$new'/"; \
			exit 1; \
		fi; \
	done >&2

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(policydir)'

# bats looks in lib/bats, whatever the architecture's libdir is.
batsdir = $(prefix)/lib/bats/gsoctl
dist_bats_DATA = contrib/bats/gsoctl/load.bash

dist_bashcompletion_DATA = completions/bash/gsoctl
dist_zshcompletion_DATA = completions/zsh/_gsoctl
dist_fishcompletion_DATA = completions/fish/gsoctl.fish

roledefaultsdir = $(ansiblerolesdir:%=%/gsoctl/defaults)
rolefilesdir = $(ansiblerolesdir:%=%/gsoctl/files)
rolelibrarydir = $(ansiblerolesdir:%=%/gsoctl/library)
roletasksdir = $(ansiblerolesdir:%=%/gsoctl/tasks)
dist_roledefaults_DATA = contrib/ansible/roles/gsoctl/defaults/main.yml
dist_rolefiles_DATA = contrib/ansible/roles/gsoctl/files/gsoctl.rules.yml
dist_rolelibrary_DATA = \
	contrib/ansible/roles/gsoctl/library/gsoctl_apply.py \
	contrib/ansible/roles/gsoctl/library/gsoctl_store.py
dist_roletasks_DATA = \
	contrib/ansible/roles/gsoctl/tasks/alerts.yml \
	contrib/ansible/roles/gsoctl/tasks/exporter.yml \
	contrib/ansible/roles/gsoctl/tasks/main.yml

dist_man_MANS += man/gsoctl-recipes.7

EXTRA_DIST += \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/docs \
	debian/gsoctl.lintian-overrides \
	debian/rules \
	debian/source/format \
	tests/install
