package cloud

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// A location may name only these domains. Any other host would be handed the server's token.
var azureDomains = []string{"blob.core.windows.net", "blob.core.usgovcloudapi.net", "blob.core.chinacloudapi.cn", "blob.core.cloudapi.de"}

var azureAccount = regexp.MustCompile(`^[a-zA-Z0-9]+$`)

// openAzure takes CONTAINER, or CONTAINER@ACCOUNT.dfs.DOMAIN. A token that is given outranks the environment's credentials.
func openAzure(name, givenToken string) (bucket, error) {
	containerName, host, _ := strings.Cut(name, "@")
	client, err := azureClient(containerName, host, givenToken)
	return azureBucket{client}, err
}

func azureClient(containerName, host, givenToken string) (*container.Client, error) {
	options := new(container.ClientOptions)
	options.Retry.MaxRetries, options.Transport = -1, plainClient

	account, key, token := os.Getenv("AZURE_STORAGE_ACCOUNT"), os.Getenv("AZURE_STORAGE_KEY"), cmp.Or(givenToken, os.Getenv("AZURE_STORAGE_SAS_TOKEN"))
	connection := cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
	hasKey := account != "" && key != "" && givenToken == ""
	if !hasKey && token == "" && connection != "" {
		return container.NewClientFromConnectionString(connection, containerName, options)
	}
	service, err := azureService(host, connection)
	if err != nil {
		return nil, err
	}
	address := service + "/" + containerName
	switch {
	case hasKey:
		credential, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	case token != "":
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(token, "?"), options)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, options)
}

// azureService returns the URL of an account, from a location's host if it has one, and the environment.
func azureService(host, connection string) (string, error) {
	account, domain, _ := strings.Cut(host, ".")
	account = cmp.Or(account, os.Getenv("AZURE_STORAGE_ACCOUNT"), connectionSetting(connection, "AccountName"))
	if !azureAccount.MatchString(account) {
		return "", fmt.Errorf("%q is not the name of a storage account", account)
	}
	domain = cmp.Or(strings.Replace(strings.ToLower(domain), "dfs.", "blob.", 1), azureDomains[0])
	if configured := os.Getenv("AZURE_STORAGE_DOMAIN"); configured != "" {
		domain = configured
	} else if !slices.Contains(azureDomains, domain) {
		return "", fmt.Errorf("%s is not a domain of Azure, and AZURE_STORAGE_DOMAIN does not name it", domain)
	}
	protocol := strings.ToLower(cmp.Or(os.Getenv("AZURE_STORAGE_PROTOCOL"), connectionSetting(connection, "DefaultEndpointsProtocol"), "https"))
	isEmulator, _ := strconv.ParseBool(os.Getenv("AZURE_STORAGE_IS_LOCAL_EMULATOR"))
	isCDN, _ := strconv.ParseBool(os.Getenv("AZURE_STORAGE_IS_CDN"))
	switch {
	case protocol != "https" && (protocol != "http" || !isEmulator):
		return "", fmt.Errorf("the protocol must be https, or http for an emulator, not %q", protocol)
	case isEmulator:
		return protocol + "://" + domain + "/" + account, nil
	case isCDN:
		return protocol + "://" + domain, nil
	}
	return protocol + "://" + account + "." + domain, nil
}

func connectionSetting(connection, name string) string {
	for setting := range strings.SplitSeq(connection, ";") {
		if value, ok := strings.CutPrefix(setting, name+"="); ok {
			return value
		}
	}
	return ""
}
