FROM python:3.13-slim AS build
RUN python -m venv /opt/redraft
COPY . /source
RUN /opt/redraft/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[code]"

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home redraft \
    && install -d -o redraft -m 700 /data
COPY --from=build /opt/redraft /opt/redraft
ENV PATH=/opt/redraft/bin:$PATH PYTHONUNBUFFERED=1 REDRAFT_HOME=/data
USER redraft
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["redraft", "serve", "--host", "0.0.0.0"]
