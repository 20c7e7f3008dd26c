package pattern

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/model"
)

func parse(t *testing.T, text string) model.Pattern {
	t.Helper()
	p, err := Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return p
}

func TestErrorsSayHowToMend(t *testing.T) {
	for text, want := range map[string]string{
		"get /a":          "write GET",
		"* /a":            "leave it out",
		"GET, PUT /a":     "use a list",
		"GET a/b":         "start with a slash",
		"example.com/a":   "no host",
		"/a?x=1":          "query",
		"/a/{rest...}/b":  "must come last",
		"/a/{$}/b":        "must come last",
		"/a/x{id}":        "whole segment",
		"/a/{}":           "with a name",
		"/a//b":           "empty",
		"/a/*":            "no wildcard",
		"/users/:id":      "{id}",
		"/100%":           "%25",
		"CONNECT /tunnel": "refuse CONNECT",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", text, err, want)
		}
	}
}

func TestLiteralsAreEncodedAsClientsSendThem(t *testing.T) {
	for text, want := range map[string]string{
		"/café":          "/caf%C3%A9",
		"/a%2Fb":         "/a%2Fb",
		"/v1/jobs:purge": "/v1/jobs:purge",
	} {
		if got := Path(parse(t, text), ""); got != want {
			t.Errorf("%q has the path %q, want %q", text, got, want)
		}
	}
}

func TestEverySpellingOfALiteralMatches(t *testing.T) {
	for text, paths := range map[string]map[string]bool{
		"/jobs:purge":   {"/jobs:purge": true, "/jobs%3Apurge": true, "/jobs%3apurge": true, "/jobs%3aPurge": false},
		"/jobs%3apurge": {"/jobs:purge": true, "/jobs%3Apurge": true},
		"/café":         {"/caf%C3%A9": true, "/caf%c3%a9": true, "/cafe": false},
		"/a%2Fb(1)":     {"/a%2fb(1)": true, "/a%2Fb%281%29": true, "/a/b(1)": false},
	} {
		p := parse(t, text)
		for path, want := range paths {
			if IsLiteral(p) || Matches(p, "GET", path) != want || regexp.MustCompile("^"+Regexp(p)+"$").MatchString(path) != want {
				t.Errorf("%q, as %s, is wrong about %s", text, Regexp(p), path)
			}
		}
	}
}

func TestAmbiguousPatternsHaveAFixedWinner(t *testing.T) {
	for _, pair := range [][2]string{
		{"/a/{x}", "/{x}/b"},
		{"/a/b", "GET /a/{x}"},
		{"/a/", "GET /{x}/b"},
		{"GET /a/", "/a/{x}"},
	} {
		winner, loser := parse(t, pair[0]), parse(t, pair[1])
		if !Overlap(winner, loser) || Covers(winner, loser) || Covers(loser, winner) {
			t.Errorf("%q should be ambiguous", pair)
		}
		if Compare(winner, loser) >= 0 {
			t.Errorf("%q should win over %q", pair[0], pair[1])
		}
	}
}

// Every small pattern is tried on every small request, with ServeMux as the judge.
func TestAgreesWithServeMux(t *testing.T) {
	var requests []*http.Request
	for _, method := range []string{"GET", "HEAD", "POST", "PUT"} {
		for _, path := range product([]string{"", "/a", "/b", "/c"}, []string{"", "/a", "/b", "/c"}, []string{"/", "/a", "/c", "/c/c"}) {
			requests = append(requests, httptest.NewRequest(method, path, nil))
		}
		requests = append(requests, httptest.NewRequest(method, "/b", nil), httptest.NewRequest(method, "/a/b", nil),
			httptest.NewRequest(method, "/b/b", nil), httptest.NewRequest(method, "/c/b", nil))
	}
	texts := product([]string{"", "GET ", "HEAD ", "POST "}, []string{"", "/a", "/b", "/{x}"}, []string{"/", "/{$}", "/a", "/{y}", "/{y...}", "/{y}/"})

	matched := map[string][]bool{}
	for _, text := range texts {
		p, mux := parse(t, text), http.NewServeMux()
		mux.HandleFunc(text, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
		expression := regexp.MustCompile("^(?:" + Regexp(p) + ")$")
		for _, r := range requests {
			response := httptest.NewRecorder()
			mux.ServeHTTP(response, r)
			want := response.Code == http.StatusTeapot
			if got := Matches(p, r.Method, r.URL.Path); got != want {
				t.Fatalf("Matches(%q, %s %s) = %t", text, r.Method, r.URL, got)
			}
			if p.Method == "" && expression.MatchString(r.URL.Path) != want {
				t.Fatalf("Regexp(%q) = %s is wrong about %s", text, expression, r.URL)
			}
			matched[text] = append(matched[text], want)
		}
	}
	for _, a := range texts {
		for _, b := range texts {
			overlap, covers, covered := false, true, true
			for i := range requests {
				inA, inB := matched[a][i], matched[b][i]
				overlap, covers, covered = overlap || inA && inB, covers && (inA || !inB), covered && (inB || !inA)
			}
			pa, pb := parse(t, a), parse(t, b)
			if Overlap(pa, pb) != overlap || Covers(pa, pb) != covers || (Key(pa) == Key(pb)) != (covers && covered) {
				t.Fatalf("%q and %q: want overlap %t, covers %t, covered %t", a, b, overlap, covers, covered)
			}
			if covers && !covered && Compare(pb, pa) >= 0 {
				t.Fatalf("%q is more specific than %q but comes later", b, a)
			}
		}
	}
}

func product(lists ...[]string) []string {
	all := []string{""}
	for _, list := range lists {
		var longer []string
		for _, prefix := range all {
			for _, part := range list {
				longer = append(longer, prefix+part)
			}
		}
		all = longer
	}
	return all
}
