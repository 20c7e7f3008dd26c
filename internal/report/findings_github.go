package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// A line break would end a workflow command, and let what follows start another.
var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// FindingsGitHub writes workflow commands, which GitHub Actions shows on the lines of a pull request.
func FindingsGitHub(out io.Writer, v Validation) error {
	w := bufio.NewWriter(out)
	for _, d := range v.Findings {
		level, title := string(d.Severity), d.Code
		if d.Waiver != nil {
			level, title = "notice", d.Code+" (waived)"
		}
		fmt.Fprintf(w, "::%s file=%s", level, commandProperty.Replace(repositoryPath(d.At.File)))
		if d.At.Line > 0 {
			fmt.Fprintf(w, ",line=%d,col=%d", d.At.Line, d.At.Column)
		}
		fmt.Fprintf(w, ",title=%s::%s\n", title, commandData.Replace(message(d)))
	}
	fmt.Fprintln(w, v.verdict())
	return w.Flush()
}
