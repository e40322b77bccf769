"""Reads an OTLP logs request on stdin with OpenTelemetry's own definitions, and prints it as JSON.

The argument names the encoding: `json` or `protobuf`. A field that the definitions lack is an error.
"""

import sys

from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
)


def main(encoding: str, body: bytes) -> None:
    request = ExportLogsServiceRequest()
    if encoding == "json":
        json_format.Parse(body, request)
    else:
        request.ParseFromString(body)
        size = request.ByteSize()
        request.DiscardUnknownFields()
        if request.ByteSize() != size:
            sys.exit("the request has unknown fields")
    print(json_format.MessageToJson(request, use_integers_for_enums=True))


if __name__ == "__main__":
    main(sys.argv[1], sys.stdin.buffer.read())
