FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/labboard
RUN /opt/labboard/bin/pip install --no-cache-dir -c constraints.txt ".[postgres]"

FROM python:3.11-slim
COPY --from=build /opt/labboard /opt/labboard
RUN useradd --uid 10001 --no-create-home labboard && install -d -o labboard -m 700 /data
ENV PATH=/opt/labboard/bin:$PATH LABBOARD_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
# With http.client, because urllib would follow a proxy setting that Docker passes in.
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["labboard"]
# No bundled lab: `practice` takes uploads from anyone. The console adds a lab in one click.
CMD ["serve", "--empty", "--host", "0.0.0.0", "--port", "8000"]
