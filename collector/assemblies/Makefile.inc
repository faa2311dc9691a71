assembly_sources = \
	collector/assemblies/assembly.c \
	collector/assemblies/assembly.h \
	collector/assemblies/creators.c \
	collector/assemblies/generated.c \
	collector/assemblies/generated.h \
	collector/assemblies/image.c \
	collector/assemblies/image.h \
	collector/assemblies/lines.h \
	collector/assemblies/mdb.c \
	collector/assemblies/members.c \
	collector/assemblies/members.h \
	collector/assemblies/metadata.c \
	collector/assemblies/metadata.h \
	collector/assemblies/names.c \
	collector/assemblies/names.h \
	collector/assemblies/portable_pdb.c \
	collector/assemblies/signature.c \
	collector/assemblies/signature.h

libmonitor_la_SOURCES += $(assembly_sources)
libmonitor_la_CPPFLAGS += $(CODEC_CFLAGS)
libmonitor_la_LIBADD += $(CODEC_LIBS)
