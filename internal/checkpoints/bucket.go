package checkpoints

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob" // registers s3://
	"gocloud.dev/gcerrors"
)

// bucket is a shelf in an S3-compatible store, where an object appears whole or not at all.
type bucket struct{ *blob.Bucket }

// openBucket reads s3://bucket/some/folder as people mean it; gocloud.dev alone ignores the path.
func openBucket(ctx context.Context, location string) (bucket, error) {
	parsed, err := url.Parse(location)
	if err != nil {
		return bucket{}, err
	}
	// A checkpoint has a checksum of its own, and the SDK warns at each read from a store that adds none.
	if query := parsed.Query(); !query.Has("response_checksum_validation") {
		query.Set("response_checksum_validation", "when_required")
		parsed.RawQuery = query.Encode()
	}
	opened, err := blob.OpenBucket(ctx, parsed.String())
	if err != nil {
		return bucket{}, err
	}
	if prefix := strings.Trim(parsed.Path, "/"); prefix != "" {
		opened = blob.PrefixedBucket(opened, prefix+"/")
	}
	return bucket{opened}, nil
}

func (b bucket) put(ctx context.Context, key string, fill func(io.Writer) error) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	writer, err := b.NewWriter(ctx, key, &blob.WriterOptions{ContentType: "application/x-tar"})
	if err != nil {
		return err
	}
	if err := fill(writer); err != nil {
		abort()
		_ = writer.Close() // reports only the abort
		return err
	}
	return writer.Close()
}

func (b bucket) get(ctx context.Context, key string) (io.ReadCloser, error) {
	reader, err := b.NewReader(ctx, key, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fs.ErrNotExist
	}
	return reader, err
}

func (b bucket) list(ctx context.Context, under string) (keys []string, err error) {
	if under != "" {
		under += "/"
	}
	objects := b.List(&blob.ListOptions{Prefix: under})
	for {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return keys, nil
		} else if err != nil {
			return nil, err
		}
		keys = append(keys, object.Key)
	}
}

func (b bucket) remove(ctx context.Context, key string) error {
	if err := b.Delete(ctx, key); gcerrors.Code(err) != gcerrors.NotFound {
		return err
	}
	return nil
}

func (b bucket) reach(ctx context.Context) error {
	_, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, nil)
	return err
}
