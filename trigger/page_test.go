package trigger_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sfmove/sfmove"
	"github.com/sfmove/sfmove/internal/browser"
	"github.com/sfmove/sfmove/trigger"
)

func TestPagesKeepToTheirPrefixAndRefreshOnlyWhileRunning(t *testing.T) {
	s := newSite(t, untilCancelled, trigger.Text("city", "City", 3))
	page := func(method, path, body string) *httptest.ResponseRecorder {
		return s.send(method, path, body, "Accept", "text/html")
	}
	follow := func(method, path, body string) string {
		w := page(method, path, body)
		assert.Equal(t, http.StatusSeeOther, w.Code)
		return must(must(url.Parse("/copy" + path)).Parse(w.Header().Get("Location"))).Path[len("/copy"):]
	}
	assert.Equal(t, "/", follow("GET", "", ""))
	assert.Contains(t, page("POST", "/runs", `city="><b>`).Body.String(), `value="&#34;&gt;&lt;b&gt;"`, "a refused form keeps its text")

	run := follow("POST", "/runs", "city=Ely")
	assert.Contains(t, page("GET", run, "").Body.String(), `http-equiv="refresh"`)
	assert.Equal(t, run, follow("POST", run+"/cancel", ""))
	s.await(run)
	ended := page("GET", run, "")
	assert.Contains(t, ended.Body.String(), "1,200 of 5,000")
	assert.NotContains(t, ended.Body.String(), "refresh")
	assert.Regexp(t, `^default-src 'none'; style-src 'sha256-`, ended.Header().Get("Content-Security-Policy"))
	assert.Equal(t, 404, page("GET", run+"/report", "").Code)
}

// submitter fills in the handler's own form and submits it. Its image holds the page open until the run starts.
const submitter = `<!doctype html><body><iframe name="out"></iframe><script>
const get = new XMLHttpRequest();
get.open("GET", "./", false); get.setRequestHeader("Accept", "text/html"); get.send();
const form = document.body.appendChild(new DOMParser().parseFromString(get.responseText, "text/html").forms[0]);
form.city.value = "<b>Évry</b>"; form.size.selectedIndex = 2; form.target = "out";
form.requestSubmit();
</script><img src="/started">`

func TestChromiumSubmitsTheFormAndShowsMarkupAsText(t *testing.T) {
	chromium := browser.Find(t)
	var id string
	started := make(chan struct{})
	s := newSite(t, func(_ context.Context, run *trigger.Run) (*sfmove.Result, error) {
		id = run.ID()
		close(started)
		return &sfmove.Result{Objects: []sfmove.ObjectResult{{Name: "<i>Pet</i>", Held: 1200}}},
			run.KeepReport(func(w io.Writer) error {
				_, err := io.WriteString(w, `<p>The report</p><script>document.body.remove()</script>`)
				return err
			})
	}, trigger.Text("city", "City", 40), trigger.Choice("size", "Size", "S", "M & L"))

	mux := http.NewServeMux()
	mux.HandleFunc("/copy/submitter", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, submitter) })
	mux.HandleFunc("/started", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-started:
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("/copy/", func(w http.ResponseWriter, r *http.Request) {
		r.SetBasicAuth("ada", password)
		http.StripPrefix("/copy/", s.handler).ServeHTTP(w, r)
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	chromium.DOM(server.URL + "/copy/submitter")
	<-started
	assert.Equal(t, map[string]string{"city": "<b>Évry</b>", "size": "M & L"}, s.await("/runs/"+id).Params)
	shown := chromium.DOM(server.URL + "/copy/runs/" + id)
	for _, want := range []string{"&lt;b&gt;Évry&lt;/b&gt;", "&lt;i&gt;Pet", "1,200 held", `href="` + id + `/report"`} {
		assert.Contains(t, shown, want)
	}
	assert.Contains(t, chromium.DOM(server.URL+"/copy/runs/"+id+"/report"), "<p>The report</p>", "its script must not run")
}
