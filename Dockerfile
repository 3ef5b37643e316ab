FROM python:3.12-slim AS build
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never VIRTUAL_ENV=/opt/docmind
WORKDIR /src
# The dependencies first, so that a change to the code does not install them again.
COPY pyproject.toml constraints.txt ./
RUN pip install --no-cache-dir -c constraints.txt uv
RUN uv venv /opt/docmind && uv pip install -r pyproject.toml --extra web --extra dbt -c constraints.txt
COPY . .
RUN uv pip install --no-deps --build-constraints constraints.txt .

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home docmind && install -d -o docmind -g docmind /data
COPY --from=build /opt/docmind /opt/docmind
ENV PATH=/opt/docmind/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    DOCMIND_HOME=/data \
    XDG_CACHE_HOME=/data/cache \
    DOCMIND_WEB_ADDRESS=0.0.0.0:8501 \
    SLACK_HTTP_ADDRESS=0.0.0.0:3000 \
    DOCMIND_HEALTH_ADDRESS=0.0.0.0:8080
USER 10001
WORKDIR /app
EXPOSE 3000 8080 8501
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/healthz', timeout=4)"]
ENTRYPOINT ["docmind"]
CMD ["serve"]
