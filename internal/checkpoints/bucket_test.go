package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// served opens a store at a stand-in for S3.
func served(t *testing.T, handle http.HandlerFunc) *Store {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	for name, value := range map[string]string{"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "", "AWS_EC2_METADATA_DISABLED": "true"} {
		t.Setenv(name, value)
	}
	return must(Open(t.Context(), "s3://bucket/folder?prefix=top/&anonymous=true&use_path_style=true&region=us-east-1&endpoint="+server.URL))
}

func TestOnlyTheServicesOwnCodeMeansThatACheckpointIsGone(t *testing.T) {
	for code, status := range map[string]int{"NoSuchKey": 404, "NoSuchBucket": 404, "AccessDenied": 403, "ExpiredToken": 400, "PermanentRedirect": 301} {
		store := served(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/bucket/top/folder/trial/1-1-step301.tar" {
				_, _ = io.WriteString(w, "<ListBucketResult/>")
				return
			}
			w.Header().Set("X-Amz-Request-Id", "A301B")
			w.WriteHeader(status)
			_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><RequestId>A301B</RequestId></Error>", code)
		})
		const key = "trial/1-1-step301.tar"
		if err := store.Restore(t.Context(), key, t.TempDir()); err == nil || errors.Is(err, ErrDamaged) != (code == "NoSuchKey") {
			t.Errorf("restoring after %s: %v", code, err)
		}
		if err := store.Delete(t.Context(), key); (err == nil) != (code == "NoSuchKey") {
			t.Errorf("deleting after %s: %v", code, err)
		}
	}
}

func TestAHugeUploadHasLargePartsAndLeavesNoneWhenCancelled(t *testing.T) {
	const size, key = 80 << 30, "trial/1-1-step1.tar"
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "weights"), nil, 0o600))
	if err := os.Truncate(filepath.Join(dir, "weights"), size); err != nil {
		t.Skipf("no sparse files here: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var part atomic.Int64
	var open atomic.Bool
	store := served(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method {
		case http.MethodPost:
			open.Store(true)
			_, _ = io.WriteString(w, "<InitiateMultipartUploadResult><UploadId>id</UploadId></InitiateMultipartUploadResult>")
		case http.MethodPut:
			if sent, _ := io.Copy(io.Discard, r.Body); ctx.Err() == nil {
				part.CompareAndSwap(0, sent)
			}
			cancel()
		case http.MethodGet:
			_, _ = fmt.Fprintf(w, "<ListMultipartUploadsResult><Upload><Key>top/folder/%s</Key><UploadId>id</UploadId></Upload></ListMultipartUploadsResult>", key)
		case http.MethodDelete:
			open.Store(r.URL.Path != "/bucket/top/folder/"+key || r.URL.Query().Get("uploadId") != "id")
		}
	})
	if err := store.Save(ctx, key, dir); err == nil || open.Load() || part.Load()*10_000 < size {
		t.Errorf("got %v, with parts of %d bytes; the upload is still open: %v", err, part.Load(), open.Load())
	}
}

func TestAWorkerFindsItsHomesFolderByItsOwnWay(t *testing.T) {
	const folder = "home-0123456789ab"
	for _, c := range [][3]string{
		{"", "/a/" + folder, "/a/" + folder},
		{"/b", "/a", "/b"},
		{"/b?/", "/a/" + folder, "/b?/" + folder},
		{"/b/" + folder + "/", "/a/" + folder, "/b/" + folder + "/"},
		{"s3://b?endpoint=http://here/", "s3://b/" + folder + "?endpoint=http://there", "s3://b/" + folder + "?endpoint=http://here/"},
	} {
		if got := Through(c[0], c[1]); got != c[2] {
			t.Errorf("%q gave %s", c, got)
		}
	}
}
