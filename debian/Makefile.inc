EXTRA_DIST += debian/changelog debian/control debian/copyright debian/rules debian/source \
	debian/libvsp-dev.install debian/libvsp0.install debian/libvsperf-dev.install \
	debian/libvsperf0.install debian/vsperf.install debian/vsperf.prerm

# The packages are built from what a tarball holds, with Debian's options and not this build's.
deb:
	@command -v dh >/dev/null || \
		{ echo 'make deb needs debhelper: ./bootstrap.sh build-deps debhelper build-essential mono-mcs' >&2; exit 1; }
	@test "$$(dpkg-parsechangelog -l $(srcdir)/debian/changelog -S Version)" = $(VERSION) || \
		{ echo 'debian/changelog needs an entry for $(VERSION)' >&2; exit 1; }
	rm -rf deb && $(MKDIR_P) deb
	$(MAKE) $(AM_MAKEFLAGS) distdir
	mv $(distdir) deb/
	cd deb/$(distdir) && env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL dpkg-buildpackage --no-sign
	rm -rf deb/$(distdir)
	@ls deb/*.deb

clean-deb:
	rm -rf deb

.PHONY: clean-deb deb
