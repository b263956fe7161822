package logline

import "strings"

// appendAccess adds the parts of a line in the common or the combined log format of web servers:
//
//	[host] client - user [time] "method path protocol" status bytes ["referer" "agent"]
func appendAccess(fields []Pair, line string) ([]Pair, bool) {
	end := strings.Index(line[:min(len(line), 2*headBytes)], `] "`)
	start := strings.LastIndex(line[:max(end, 0)], " [")
	if start < 0 || end-start < len(" [02/Jan/2006:15:04:05") {
		return fields, false
	}
	request, rest, _ := cutQuoted(line[end+2:])
	status, rest := cutValue(strings.TrimPrefix(rest, " "))
	size, rest := cutValue(strings.TrimPrefix(rest, " "))
	who := strings.Fields(line[:start])
	if len(status) != 3 || smallNumber(status) < 100 || size == "" || len(who) < 3 || len(who) > 4 {
		return fields, false
	}
	add := func(name, value string) {
		isNumber := (name == "status" || name == "bytes") && countWhile(value, isDigit) == len(value) && (value == "0" || value[0] != '0')
		if value != "" && value != "-" {
			fields = append(fields, Pair{Name: name, Value: value, IsJSON: isNumber})
		}
	}
	if len(who) == 4 {
		add("host", who[0])
	}
	add("client", who[len(who)-3])
	add("user", who[len(who)-1])
	if method, target, ok := strings.Cut(request, " "); ok && countWhile(method, isCapital) == len(method) {
		add("method", method)
		if version := strings.LastIndex(target, " HTTP/"); version >= 0 {
			add("protocol", target[version+1:])
			target = target[:version]
		}
		add("path", target)
	}
	add("status", status)
	add("bytes", size)
	for _, name := range []string{"referer", "agent"} {
		if strings.HasPrefix(rest, ` "`) {
			var value string
			value, rest, _ = cutQuoted(rest[1:])
			add(name, value)
		}
	}
	return fields, true
}
