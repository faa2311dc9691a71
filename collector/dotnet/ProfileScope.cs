// Scopes belong to a flow of execution, but the runtime keeps a stack for each thread. So whenever
// a thread changes flows, as at an await, its stack is made that flow's chain of open scopes.
// Only Enter counts a call.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Microsoft.VisualStudio.Profiler
{
	/// <summary>A stretch of code that reports show as one call of a function.</summary>
	public sealed class ProfileScope : IDisposable
	{
		static readonly ProfileScope Unrecorded = new ProfileScope(IntPtr.Zero, null) { ended = 1 };

		// The scope that the flow entered last, which may have ended since.
		static readonly AsyncLocal<ProfileScope> Latest = new AsyncLocal<ProfileScope>(FollowFlow);

		// What the runtime has open for this thread, outermost first.
		[ThreadStatic]
		static List<ProfileScope> threadStack;

		readonly IntPtr token;

		// Any thread may move this past scopes that have ended.
		ProfileScope parent;
		int ended;

		ProfileScope(IntPtr token, ProfileScope parent)
		{
			this.token = token;
			this.parent = parent;
		}

		static List<ProfileScope> Stack => threadStack ?? (threadStack = new List<ProfileScope>());

		/// <summary>Begins a call, named after the calling member unless a name is given.</summary>
		public static ProfileScope Enter([CallerMemberName] string name = null,
			[CallerFilePath] string file = null, [CallerLineNumber] int line = 0)
		{
			if (Tokens.Module == IntPtr.Zero)
				return Unrecorded;

			var scope = new ProfileScope(Tokens.Of(name, file, line), FirstOpen(Latest.Value));
			List<ProfileScope> stack = Stack;

			Show(stack, scope.parent);
			Latest.Value = scope;
			stack.Add(scope);
			Native.EnterFunction(scope.token, Tokens.Module);
			return scope;
		}

		/// <summary>Ends the call. Doing so again has no effect.</summary>
		public void Dispose()
		{
			if (Volatile.Read(ref ended) != 0 || Interlocked.Exchange(ref ended, 1) != 0)
				return;

			List<ProfileScope> stack = Stack;

			if (Top(stack) != this) {
				Rebuild(stack, FirstOpen(Latest.Value));
				return;
			}
			Native.ExitFunction(token, Tokens.Module);
			stack.RemoveAt(stack.Count - 1);
			Show(stack, FirstOpen(parent));
		}

		static ProfileScope Top(List<ProfileScope> stack) => stack.Count == 0 ? null : stack[stack.Count - 1];

		static ProfileScope FirstOpen(ProfileScope scope)
		{
			while (scope != null && Volatile.Read(ref scope.ended) != 0)
				scope = scope.parent;
			return scope;
		}

		// A library's background thread inherits the flow that happened to start it, and would add its
		// whole life to that scope. So a thread outside the pool takes part only once it uses scopes.
		static void FollowFlow(AsyncLocalValueChangedArgs<ProfileScope> change)
		{
			if (change.ThreadContextChanged && (threadStack != null || Thread.CurrentThread.IsThreadPoolThread))
				Show(Stack, FirstOpen(change.CurrentValue));
		}

		static void Show(List<ProfileScope> stack, ProfileScope innermost)
		{
			if (Top(stack) != innermost)
				Rebuild(stack, innermost);
		}

		static void Rebuild(List<ProfileScope> stack, ProfileScope innermost)
		{
			var wanted = new List<ProfileScope>();
			int kept = 0, count = 0;

			// Dropping ended scopes keeps the chain short when each task starts the next.
			for (ProfileScope scope = innermost; scope != null; scope = scope.parent = FirstOpen(scope.parent))
				wanted.Add(scope);
			wanted.Reverse();
			while (kept < stack.Count && kept < wanted.Count && stack[kept] == wanted[kept])
				kept++;

			int leaving = stack.Count - kept, resuming = wanted.Count - kept;
			var tokens = new IntPtr[leaving + resuming];

			for (int i = stack.Count - 1; i >= kept; i--)
				tokens[count++] = stack[i].token;
			stack.RemoveRange(kept, leaving);
			for (int i = kept; i < wanted.Count; i++) {
				tokens[count++] = wanted[i].token;
				stack.Add(wanted[i]);
			}
			if (count > 0)
				Native.vsperf_tokens_switch(tokens, leaving, resuming, Tokens.Module);
		}
	}
}
