// The control API. Without the runtime, each call answers as the runtime does with no session.
using System;

namespace Microsoft.VisualStudio.Profiler
{
	/// <summary>Turns collection on and off, sets marks and gives names. Never throws.</summary>
	public static class DataCollection
	{
		const string BannedInNames = ",;.`~!@#$%^&*()=[]{}|\\?/<>";

		/// <summary>As an id: the calling process or thread. Others are the kernel's.</summary>
		public static uint CurrentId => uint.MaxValue;

		/// <summary>Sets the Start/Stop counter to 1.</summary>
		public static ProfileOperationResult StartProfile(ProfileLevel profileLevel, uint elementId) =>
			Native.IsLoaded ? Native.StartProfile(profileLevel, elementId) : Refuse(profileLevel);

		/// <summary>Sets the Start/Stop counter to 0.</summary>
		public static ProfileOperationResult StopProfile(ProfileLevel profileLevel, uint elementId) =>
			Native.IsLoaded ? Native.StopProfile(profileLevel, elementId) : Refuse(profileLevel);

		/// <summary>Adds 1 to the Suspend/Resume counter.</summary>
		public static ProfileOperationResult SuspendProfile(ProfileLevel profileLevel, uint elementId) =>
			Native.IsLoaded ? Native.SuspendProfile(profileLevel, elementId) : Refuse(profileLevel);

		/// <summary>Takes 1 from the Suspend/Resume counter.</summary>
		public static ProfileOperationResult ResumeProfile(ProfileLevel profileLevel, uint elementId) =>
			Native.IsLoaded ? Native.ResumeProfile(profileLevel, elementId) : Refuse(profileLevel);

		/// <summary>Sets a mark, whose id must be above 0.</summary>
		public static MarkOperationResult MarkProfile(int markId) =>
			Native.IsLoaded ? Native.MarkProfile((IntPtr)markId) : Refuse(markId);

		/// <summary>Sets a mark with a text of up to 255 characters.</summary>
		public static MarkOperationResult CommentMarkProfile(int markId, string markText) =>
			Native.IsLoaded
				? Native.CommentMarkProfileW((IntPtr)markId, Native.Wide(markText))
				: Refuse(markId);

		/// <summary>The same, with a value that is kept beside the mark's own time.</summary>
		public static MarkOperationResult CommentMarkAtProfile(long timestamp, int markId, string markText) =>
			Native.IsLoaded
				? Native.CommentMarkAtProfileW(timestamp, (IntPtr)markId, Native.Wide(markText))
				: Refuse(markId);

		/// <summary>Names the run, a process or a thread. Reports merge those of one name.</summary>
		public static NameOperationResult NameProfile(string profileName, ProfileLevel profileLevel, uint elementId)
		{
			if (!Exists(profileLevel))
				return NameOperationResult.ErrorLevelDoesNotExist;
			// The runtime would see neither a NUL nor the end of a very long name.
			if (!IsValid(profileName))
				return NameOperationResult.ErrorInvalidName;
			return Native.IsLoaded
				? Native.NameProfileW(Native.Wide(profileName), profileLevel, elementId)
				: NameOperationResult.ErrorNoSupport;
		}

		static bool Exists(ProfileLevel level) => level >= ProfileLevel.Global && level <= ProfileLevel.Thread;

		static bool IsValid(string name)
		{
			if (string.IsNullOrEmpty(name) || (name[0] >= '0' && name[0] <= '9'))
				return false;
			foreach (char unit in name)
				if (unit == ' ' || char.IsControl(unit) || BannedInNames.IndexOf(unit) >= 0)
					return false;
			return true;
		}

		static ProfileOperationResult Refuse(ProfileLevel level) =>
			Exists(level) ? ProfileOperationResult.ErrorModeNever : ProfileOperationResult.ErrorLevelDoesNotExist;

		static MarkOperationResult Refuse(int markId) =>
			markId > 0 ? MarkOperationResult.ErrorModeNever : MarkOperationResult.ErrorMarkerReserved;
	}
}
