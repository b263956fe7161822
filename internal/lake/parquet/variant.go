package parquet

import (
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/schema"
)

func assembleVariant(v, stored *schema.Vector) error {
	if len(stored.Children) != 2 {
		return pgerr.New(pgerrcode.FeatureNotSupported, "shredded variants are not supported")
	}
	*v = *stored
	v.Type = schema.Of(schema.Variant)
	if stored.Type.Fields[0].Name != "metadata" {
		v.Children[0], v.Children[1] = v.Children[1], v.Children[0]
	}
	return nil
}
