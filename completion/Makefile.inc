EXTRA_DIST += completion/vsperf.bash

completiondir = $(datadir)/bash-completion/completions

# bash-completion looks for a file with the command's name.
install-completion:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	for program in $(bin_PROGRAMS); do \
		$(INSTALL_DATA) $(srcdir)/completion/vsperf.bash '$(DESTDIR)$(completiondir)'/$$program || exit; \
	done

uninstall-completion:
	for program in $(bin_PROGRAMS); do rm -f '$(DESTDIR)$(completiondir)'/$$program; done

.PHONY: install-completion uninstall-completion
