package checkpoints

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob" // registers s3://
)

// bucket is a backend in an S3-compatible store, where an object appears whole or not at all.
type bucket struct {
	*blob.Bucket
	client       *s3.Client // for unfinished uploads, which gocloud.dev does not know of
	name, prefix string
}

// openBucket reads s3://bucket/some/folder as people mean it; gocloud.dev alone ignores the path.
func openBucket(ctx context.Context, location string) (b bucket, err error) {
	parsed, err := url.Parse(location)
	if err != nil {
		return b, err
	}
	query := parsed.Query()
	// A checkpoint has a checksum of its own, and the SDK warns at each read from a store that adds none.
	if !query.Has("response_checksum_validation") {
		query.Set("response_checksum_validation", "when_required")
	}
	b.name, b.prefix = parsed.Host, query.Get("prefix")
	if folder := strings.Trim(parsed.Path, "/"); folder != "" {
		b.prefix += folder + "/"
	}
	query.Del("prefix")
	parsed.RawQuery = query.Encode()
	if b.Bucket, err = blob.OpenBucket(ctx, parsed.String()); err == nil {
		b.As(&b.client)
	}
	return b, err
}

// answered reports whether the service gave one of these error codes. gocloud.dev's own codes will not do:
// it calls any error NotFound whose text has "301" in it, as a request's id or a port may.
func answered(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode())
}

// partSize leaves room for an archive to be twice its estimate. An upload can have 10,000 parts, of at most 5 GiB.
func partSize(size int64) int { return int(min(max(8<<20, size/5000), 5<<30)) }

func (b bucket) put(ctx context.Context, key string, size int64, fill func(io.Writer) error) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	writer, err := b.NewWriter(ctx, b.prefix+key, &blob.WriterOptions{ContentType: "application/x-tar", BufferSize: partSize(size)})
	if err != nil {
		return err
	}
	if err = fill(writer); err == nil {
		err = writer.Close()
	} else {
		abort()
		_ = writer.Close() // reports only the abort
	}
	if err != nil { // the SDK cannot abort an upload whose context has ended
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = b.remove(ctx, key+partial) // else the coordinator does
	}
	return err
}

func (b bucket) get(ctx context.Context, key string) (io.ReadCloser, int64, error) {
	reader, err := b.NewReader(ctx, b.prefix+key, nil)
	if answered(err, "NoSuchKey") {
		return nil, 0, fs.ErrNotExist
	} else if err != nil {
		return nil, 0, err
	}
	return reader, reader.Size(), nil
}

func (b bucket) list(ctx context.Context, under string) (keys []string, err error) {
	if under != "" {
		under += "/"
	}
	objects := b.List(&blob.ListOptions{Prefix: b.prefix + under})
	for {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		keys = append(keys, strings.TrimPrefix(object.Key, b.prefix))
	}
	uploads, err := b.uploads(ctx, under)
	for _, upload := range uploads {
		keys = append(keys, strings.TrimPrefix(aws.ToString(upload.Key), b.prefix)+partial)
	}
	return keys, err
}

// uploads lists the unfinished ones whose keys start with under, where the store allows that.
func (b bucket) uploads(ctx context.Context, under string) (found []types.MultipartUpload, err error) {
	pages := s3.NewListMultipartUploadsPaginator(b.client, &s3.ListMultipartUploadsInput{Bucket: &b.name, Prefix: aws.String(b.prefix + under)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if answered(err, "AccessDenied", "NotImplemented") {
			break
		} else if err != nil {
			return nil, err
		}
		found = append(found, page.Uploads...)
	}
	return found, nil
}

func (b bucket) remove(ctx context.Context, key string) error {
	key, unfinished := strings.CutSuffix(key, partial)
	if !unfinished {
		_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: aws.String(b.prefix + key)})
		if answered(err, "NoSuchKey") { // Amazon's succeeds
			return nil
		}
		return err
	}
	uploads, err := b.uploads(ctx, key)
	for _, upload := range uploads {
		_, err := b.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &b.name, Key: upload.Key, UploadId: upload.UploadId})
		if err != nil && !answered(err, "NoSuchUpload", "AccessDenied") {
			return err
		}
	}
	return err
}

func (b bucket) reach(ctx context.Context) error {
	_, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: b.prefix})
	return err
}
