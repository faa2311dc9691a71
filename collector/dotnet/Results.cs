// The values are those of VSPerf.h, so a status crosses from the runtime as it is.
namespace Microsoft.VisualStudio.Profiler
{
	/// <summary>What a control or a name applies to.</summary>
	public enum ProfileLevel
	{
		Global = 1,
		Process = 2,
		Thread = 3,
	}

	/// <summary>The answer to turning collection on or off.</summary>
	public enum ProfileOperationResult
	{
		OK,
		ErrorNotYetImplemented,
		ErrorModeNever,
		ErrorLevelDoesNotExist,
		ErrorIdDoesNotExist,
	}

	/// <summary>The answer to setting a mark.</summary>
	public enum MarkOperationResult
	{
		OK,
		ErrorModeNever,
		ErrorModeOff,
		ErrorMarkerReserved,
		ErrorTextTooLong,
		ErrorNoSupport,
		ErrorOutOfMemory,
	}

	/// <summary>The answer to giving a name.</summary>
	public enum NameOperationResult
	{
		OK,
		ErrorTextTruncated,
		ErrorRedefinition,
		ErrorLevelDoesNotExist,
		ErrorIdDoesNotExist,
		ErrorInvalidName,
		ErrorOutOfMemory,
		ErrorNoSupport,
	}
}
