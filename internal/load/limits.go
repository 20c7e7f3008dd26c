package load

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// The limits are far above real use. They are there so that a slip, or a
// generator gone wrong, is refused quickly instead of taking the control plane down.
const (
	largestFile  = 8 << 20   // bytes
	mostTokens   = 1_500_000 // in one file; the parser needs hundreds of bytes for each
	largestInput = 256 << 20 // bytes in all files
	mostEntries  = 200_000   // files and folders looked at

	deepestNesting = 256 // brackets within brackets, and operators in a row
	longestNumber  = 100 // characters
	mostLocals     = 2_000
	mostElements   = 10_000   // in one list or map
	largestValue   = 1 << 20  // bytes; see sizeOf
	mostWork       = 64 << 20 // bytes that the expressions of one file may handle

	mostServices = 50_000
	mostPatterns = 5_000 // of one service
	mostHops     = 1_000_000
)

func tooLarge(at model.Pos, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(codeTooLarge, at, format, args...)
}

// checkTokens counts words and marks, which is cheap and a little more than the parser would find.
func checkTokens(file File) *diag.Diagnostic {
	tokens, inWord := 0, false
	for _, c := range file.Text {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
		if c != ' ' && c != '\t' && (!letter || !inWord) {
			tokens++
		}
		inWord = letter
	}
	if tokens <= mostTokens {
		return nil
	}
	return tooLarge(file.posAt(0), "the file has more than %d words and marks", mostTokens).Helpf(splitTheFile)
}

const splitTheFile = "Split it: a mesh may have any number of files."

// checkMeshSize empties a mesh that is too large to analyse, and says so.
func checkMeshSize(r *Result) {
	hops := 0
	for i, s := range r.Mesh.Services {
		for _, d := range s.Dependencies {
			hops += len(d.Calls)
		}
		switch {
		case i == mostServices:
			r.Findings.Add(tooLarge(s.At, "the mesh has more than %d services", mostServices)).Helpf("Split it into meshes that do not call each other.")
		case len(s.Matches) > mostPatterns:
			r.Findings.Add(tooLarge(s.At, "%s has more than %d route patterns", s.Name, mostPatterns)).Helpf("Cover several with one wildcard.")
		case hops > mostHops:
			r.Findings.Add(tooLarge(s.At, "the mesh has more than %d hops", mostHops)).Helpf("Use calls to name the routes that each dependency uses.")
		default:
			continue
		}
		r.Mesh.Services = nil
		return
	}
}
