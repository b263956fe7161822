package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/jackc/pgerrcode"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	_ "gocloud.dev/blob/gcsblob" // serves gs://
	"gocloud.dev/blob/s3blob"
	"google.golang.org/api/googleapi"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func openBucket(ctx context.Context, scheme, name string) (bucket *blob.Bucket, err error) {
	// The SDKs keep this context for renewing credentials.
	lasting := context.WithoutCancel(ctx)
	switch scheme {
	case "s3":
		bucket, err = openS3(ctx, name)
	case "abfss":
		bucket, err = blob.OpenBucket(lasting, azureURL(name))
	default:
		bucket, err = blob.OpenBucket(lasting, scheme+"://"+name)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(pgerr.New(pgerrcode.IOError, "cannot connect to %s://%s: %v", scheme, name, err).WithHint(credentialsHint)))
	}
	return bucket, nil
}

const credentialsHint = "The server takes credentials, region and endpoint from its environment: AWS_ACCESS_KEY_ID, AWS_PROFILE, " +
	"AWS_REGION and AWS_ENDPOINT_URL; GOOGLE_APPLICATION_CREDENTIALS; AZURE_STORAGE_ACCOUNT and AZURE_STORAGE_KEY."

// azureURL turns CONTAINER@ACCOUNT.dfs.DOMAIN into the URL that azureblob opens.
func azureURL(name string) string {
	container, host, _ := strings.Cut(name, "@")
	account, domain, _ := strings.Cut(host, ".")
	options, query := azureblob.NewDefaultServiceURLOptions(), url.Values{}
	// Only what differs, since azureblob lets no URL name an endpoint when there is a SAS token.
	if account != options.AccountName {
		query.Set("storage_account", account)
	}
	if domain = strings.Replace(domain, "dfs.", "blob.", 1); options.StorageDomain == "" && domain != "blob.core.windows.net" {
		query.Set("domain", domain)
	}
	return (&url.URL{Scheme: azureblob.Scheme, Host: container, RawQuery: query.Encode()}).String()
}

func openS3(ctx context.Context, name string) (*blob.Bucket, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns, t.MaxIdleConnsPerHost = maxIdleConnections, maxIdleConnections
		})))
	if err != nil {
		return nil, err
	}
	if os.Getenv("AWS_SKIP_SIGNATURE") == "true" { // as delta-rs spells it
		settings.Credentials = aws.AnonymousCredentials{}
	} else if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Retryer = aws.NopRetryer{} // object.retry also covers a body that breaks off
		o.Logger = nil               // it would print on standard error what our errors say
		if o.BaseEndpoint != nil {   // other makers' servers seldom have a name for each bucket, or the newer checksums
			o.UsePathStyle = os.Getenv("AWS_VIRTUAL_HOSTED_STYLE_REQUEST") != "true"
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
	})
	return s3blob.OpenBucket(ctx, client, name, &s3blob.Options{RequestChecksumCalculation: client.Options().RequestChecksumCalculation})
}

// httpStatus returns the status of the answer behind err, or 0. It is more exact than gocloud's
// codes, which call a refusal by Google "not found".
func httpStatus(err error) int {
	if e, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return e.HTTPStatusCode()
	}
	if e, ok := errors.AsType[*googleapi.Error](err); ok {
		return e.Code
	}
	if e, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return e.StatusCode
	}
	return 0
}
