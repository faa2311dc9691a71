// Gives each place that opens a scope a token, which is named before any thread can use it.
// A token is the address of a byte that is kept for good, so it differs from any others in the process.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Microsoft.VisualStudio.Profiler
{
	static class Tokens
	{
		// Zero with no session. A process joins one as it loads the runtime, or never.
		internal static readonly IntPtr Module = NewModule();

		static readonly ConcurrentDictionary<Site, IntPtr> Functions = new ConcurrentDictionary<Site, IntPtr>();
		static readonly Dictionary<string, IntPtr> Files = new Dictionary<string, IntPtr>();

		struct Site : IEquatable<Site>
		{
			internal string Name, File;
			internal int Line;

			public bool Equals(Site other) => Line == other.Line && Name == other.Name && File == other.File;

			public override bool Equals(object other) => other is Site && Equals((Site)other);

			// A path is long, and seldom all that tells two sites apart.
			public override int GetHashCode() => Name.GetHashCode() ^ Line;
		}

		internal static IntPtr Of(string name, string file, int line)
		{
			var site = new Site {
				Name = string.IsNullOrEmpty(name) ? "(unnamed)" : name,
				File = file ?? "",
				Line = Math.Max(line, 0),
			};
			IntPtr function;

			return Functions.TryGetValue(site, out function) ? function : Define(site);
		}

		static IntPtr Define(Site site)
		{
			IntPtr function, file;

			lock (Files) {
				if (Functions.TryGetValue(site, out function))
					return function;
				if (!Files.TryGetValue(site.File, out file))
					Files[site.File] = file = NewToken(site.File);
				function = NewToken(site.Name);
				Native.SourceLine(function, file, (uint)site.Line);
				return Functions[site] = function;
			}
		}

		static IntPtr NewToken(string name)
		{
			IntPtr token = Marshal.AllocHGlobal(1);

			if (Native.NameToken(token, Native.Wide(name)) != Native.TokenNameModeNever)
				return token;
			Marshal.FreeHGlobal(token);
			return IntPtr.Zero;
		}

		static IntPtr NewModule() => Native.IsLoaded ? NewToken("managed") : IntPtr.Zero;
	}
}
