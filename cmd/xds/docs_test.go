package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

const repository = "../.."

func readDoc(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, path))
	if err != nil {
		t.Error(err)
	}
	return string(text)
}

// manual returns the path of every page, from the top of the repository.
func manual(t *testing.T) []string {
	pages, err := fs.Glob(os.DirFS(repository), "docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("no pages", err)
	}
	return append(pages, "README.md")
}

func TestManualListsEveryFlag(t *testing.T) {
	page := readDoc(t, "docs/commands.md")
	for _, cmd := range rootCommand().Commands() {
		var flags []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Name != "var" && f.Name != "var-file" { // said once, for all
				flags = append(flags, "--"+f.Name)
			}
		})
		row := regexp.MustCompile("(?m)^\\| \\[`" + cmd.Name() + "\\b.*").FindString(page)
		if listed := slices.Sorted(slices.Values(regexp.MustCompile(`--[a-z-]+`).FindAllString(row, -1))); !slices.Equal(listed, flags) {
			t.Errorf("the manual gives %s the flags %v, but it has %v", cmd.Name(), listed, flags)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(readDoc(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" && !slices.Contains(anchors(readDoc(t, target)), anchor) {
				t.Errorf("%s links to #%s, which %s does not have", page, anchor, target)
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}
