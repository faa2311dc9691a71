// Finds the runtime, and declares its functions. None may be called unless IsLoaded is true.
// C's long is IntPtr here, and a wchar_t string an array of code points.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text;

namespace Microsoft.VisualStudio.Profiler
{
	static class Native
	{
		internal const int TokenNameModeNever = 1;

		// Once the library is loaded, from whatever path, the loader knows it by this name.
		const string Library = "libvsperf.so.0";
		const string Loader = "libdl.so.2";
		const int RtldNow = 2;

		// More than any text may have, so that the runtime still sees that one is too long.
		const int MaxCharacters = 1024;
		const int Replacement = 0xfffd;

		internal static readonly bool IsLoaded = Load();

		static bool Load()
		{
			try {
				return Open(Library) || OpenInstalled(typeof(Native).Assembly);
			} catch (Exception) {
				// Another system has no such loader, and a sandbox may refuse it.
				return false;
			}
		}

		// Above the assembly, in an installation that may have been moved, or where it was installed.
		static bool OpenInstalled(Assembly assembly)
		{
			string directory = assembly.Location == "" ? "" : Path.GetDirectoryName(assembly.Location);

			if (Path.GetFileName(directory) == "vsperf" && Open(Path.Combine(directory, "..", Library)))
				return true;
			foreach (var entry in assembly.GetCustomAttributes<AssemblyMetadataAttribute>())
				if (entry.Key == "VSPerfLibDir" && Open(Path.Combine(entry.Value, Library)))
					return true;
			return false;
		}

		static bool Open(string path)
		{
			IntPtr library = dlopen(Encoding.UTF8.GetBytes(path + "\0"), RtldNow);

			return library != IntPtr.Zero && dlsym(library, nameof(vsperf_tokens_switch)) != IntPtr.Zero;
		}

		// Null is the empty text. A NUL, which would end it, and half a surrogate pair are replaced.
		internal static int[] Wide(string text)
		{
			int length = text == null ? 0 : text.Length, count = 0;
			var wide = new int[Math.Min(length, MaxCharacters) + 1];

			for (int i = 0; i < length && count < MaxCharacters; i++) {
				if (char.IsSurrogatePair(text, i))
					wide[count++] = char.ConvertToUtf32(text, i++);
				else
					wide[count++] = text[i] == 0 || char.IsSurrogate(text[i]) ? Replacement : text[i];
			}
			return wide;
		}

		[DllImport(Loader)]
		static extern IntPtr dlopen(byte[] path, int flags);

		[DllImport(Loader)]
		static extern IntPtr dlsym(IntPtr library, string name);

		[DllImport(Library)]
		internal static extern ProfileOperationResult StartProfile(ProfileLevel level, uint id);

		[DllImport(Library)]
		internal static extern ProfileOperationResult StopProfile(ProfileLevel level, uint id);

		[DllImport(Library)]
		internal static extern ProfileOperationResult SuspendProfile(ProfileLevel level, uint id);

		[DllImport(Library)]
		internal static extern ProfileOperationResult ResumeProfile(ProfileLevel level, uint id);

		[DllImport(Library)]
		internal static extern MarkOperationResult MarkProfile(IntPtr marker);

		[DllImport(Library)]
		internal static extern MarkOperationResult CommentMarkProfileW(IntPtr marker, int[] text);

		[DllImport(Library)]
		internal static extern MarkOperationResult CommentMarkAtProfileW(long timestamp, IntPtr marker, int[] text);

		[DllImport(Library)]
		internal static extern NameOperationResult NameProfileW(int[] text, ProfileLevel level, uint id);

		[DllImport(Library)]
		internal static extern void EnterFunction(IntPtr function, IntPtr module);

		[DllImport(Library)]
		internal static extern void ExitFunction(IntPtr function, IntPtr module);

		[DllImport(Library)]
		internal static extern int NameToken(IntPtr token, int[] name);

		[DllImport(Library)]
		internal static extern int SourceLine(IntPtr function, IntPtr file, uint line);

		[DllImport(Library)]
		internal static extern void vsperf_tokens_switch(IntPtr[] functions, int leaving, int resuming, IntPtr module);
	}
}
