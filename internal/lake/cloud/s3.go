package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

type s3Bucket struct {
	name   *string
	client *s3.Client
	parts  *transfermanager.Client
}

func openS3(ctx context.Context, name string, keys store.Keys) (bucket, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(keepConnections)))
	if err != nil {
		return nil, err
	}
	if keys.AccessKeyID != "" {
		settings.Credentials, settings.HTTPClient = credentials.NewStaticCredentialsProvider(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken), plainClient
		settings.Region, settings.BaseEndpoint = cmp.Or(keys.Region, settings.Region), cmp.Or(settings.BaseEndpoint, optional(keys.Endpoint))
	} else if os.Getenv("AWS_SKIP_SIGNATURE") == "true" { // as delta-rs spells it
		settings.Credentials = aws.AnonymousCredentials{}
	} else if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Retryer = aws.NopRetryer{}
		o.Logger = nil             // it would print on standard error what our errors say
		if o.BaseEndpoint != nil { // other makers' servers seldom have a name for each bucket, or the newer checksums
			o.UsePathStyle = os.Getenv("AWS_VIRTUAL_HOSTED_STYLE_REQUEST") != "true"
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
	})
	return s3Bucket{&name, client, transfermanager.New(client, func(o *transfermanager.Options) {
		o.PartSizeBytes, o.Concurrency = uploadPartBytes, parallelUploads
		o.RequestChecksumCalculation = client.Options().RequestChecksumCalculation
	})}, nil
}

func (b s3Bucket) stat(ctx context.Context, key string) (entry, error) {
	found, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: &key})
	if err != nil {
		return entry{}, s3Error(err)
	}
	info := store.Info{Name: key, Size: valueOf(found.ContentLength), Modified: valueOf(found.LastModified), Tag: valueOf(found.ETag)}
	return entry{info, found.Metadata[writerKey]}, nil
}

func (b s3Bucket) read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, int64, error) {
	request := &s3.GetObjectInput{Bucket: b.name, Key: &key}
	if length > 0 {
		request.Range = new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	}
	answer, err := b.client.GetObject(ctx, request)
	if err != nil {
		return nil, 0, s3Error(err)
	}
	return answer.Body, wholeSize(answer.ContentRange, answer.ContentLength), nil
}

func (b s3Bucket) list(ctx context.Context, q query) (entries []entry, next string, _ error) {
	page, err := b.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: b.name, Prefix: optional(q.prefix), Delimiter: new("/"), StartAfter: optional(q.from),
		ContinuationToken: optional(q.token), MaxKeys: new(int32(q.pageSize)),
	})
	if err != nil {
		return nil, "", s3Error(err)
	}
	for _, object := range page.Contents {
		entries = append(entries, entry{Info: store.Info{Name: valueOf(object.Key), Size: valueOf(object.Size), Modified: valueOf(object.LastModified)}})
	}
	for _, folder := range page.CommonPrefixes {
		entries = append(entries, entry{Info: store.Info{Name: valueOf(folder.Prefix), IsFolder: true}})
	}
	return entries, valueOf(page.NextContinuationToken), nil
}

// put sends a conditional write in one piece. That is what the probe has tried, and some servers
// ignore the condition on an upload in parts.
func (b s3Bucket) put(ctx context.Context, key string, u upload) (err error) {
	metadata := map[string]string{writerKey: u.writer}
	if u.mode == store.Replace && u.size > uploadPartBytes {
		_, err = b.parts.UploadObject(ctx, &transfermanager.UploadObjectInput{
			Bucket: b.name, Key: &key, Body: u.body(), ContentType: new(contentType), Metadata: metadata,
		})
		return s3Error(err)
	}
	request := &s3.PutObjectInput{Bucket: b.name, Key: &key, Body: u.body(), ContentType: new(contentType), Metadata: metadata}
	if u.mode == store.Exclusive {
		request.IfNoneMatch = new("*")
	}
	_, err = b.client.PutObject(ctx, request)
	return s3Error(err)
}

func (b s3Bucket) remove(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: &key})
	return s3Error(err)
}

func s3Error(err error) error {
	answer, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || answer.HTTPStatusCode() == 0 {
		return err
	}
	failure := &statusError{status: answer.HTTPStatusCode(), message: err.Error()}
	if reason, ok := errors.AsType[smithy.APIError](err); ok {
		code := reason.ErrorCode()
		_, isTimeout := retry.DefaultRetryableErrorCodes[code]
		_, isThrottled := retry.DefaultThrottleErrorCodes[code]
		failure.isPassing = isTimeout || isThrottled || code == "ConditionalRequestConflict" || code == "OperationAborted" || code == "IncompleteBody"
	}
	return failure
}
